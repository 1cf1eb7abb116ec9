description: Fetch every repository in ~/src during working hours, and on waking
trigger:
  every: 30m
  on_wakeup: true
  jitter: 2m
when:
  hours: "08:00-19:00"
  network: true
workdir: ~
timeout: 10m
run: |
  for repository in src/*/.git; do
    [ -d "$repository" ] || continue
    git --git-dir "$repository" fetch --all --prune --quiet || failed=1
  done
  exit "${failed:-0}"
