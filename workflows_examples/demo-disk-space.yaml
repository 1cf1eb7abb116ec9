description: Say how full the disk is, and ask for attention above 90%
tags: [demo]
trigger: {every: 3s}  # for the demo; 1h suits real life
run: |
  used=$(df -P "$HOME" | awk 'NR == 2 { print $5 + 0 }')
  if [ "$used" -gt 90 ]; then
    px0 summary "The disk is $used% full" --attention
  else
    px0 summary "The disk is $used% full"
  fi
