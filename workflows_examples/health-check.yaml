# Every check runs, and the run fails if any does. You get one alert when that
# starts, a reminder each day, and one when all is well again.
description: Is this machine in good shape?
trigger: {every: 15m}
timeout: 1m
heartbeat:
  - name: disk under 90%
    run: df -P / | awk 'NR == 2 { exit ($5 + 0 >= 90) }'
  - name: temporary files can be made
    run: rm "$(mktemp)"
  - name: home is writable
    run: test -w "$HOME"
