description: Drop backups over 30 days old, but only once a new one is safe
trigger: {after: backup}
when: {lock_group: backups}
workdir: ~
run: [find, Backups, -name, "documents-*.tar.gz", -mtime, "+30", -print, -delete]
