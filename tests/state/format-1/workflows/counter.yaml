trigger: {every: 1s}
run: |
  count=$(($(cat "$PX0_CARRY_IN") + 1))
  echo "$count" | tee "$PX0_CARRY_OUT"
  px0 summary "Counted to $count"
