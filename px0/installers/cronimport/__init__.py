"""Reading a crontab, and making workflows of its jobs."""
