"""launchd, systemd and cron behind one interface."""
