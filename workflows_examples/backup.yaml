description: Pack up Documents each night; after a night asleep, do it on waking
trigger: {schedule: "30 2 * * *"}
when:
  ac_power: true  # on battery, the fire waits for the charger
  lock_group: backups
workdir: ~
run: |
  set -e
  mkdir -p Backups
  tar -czf Backups/documents.partial Documents
  mv Backups/documents.partial "Backups/documents-$(date +%F).tar.gz"
retry: {max_attempts: 3, backoff: [5m, 30m]}
