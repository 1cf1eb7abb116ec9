description: Keep the day's latest load average in a file
tags: [demo]
trigger: {schedule: "*/10 * * * * *"}  # six fields: seconds come first
run: uptime
output: {path: "load/{{ date }}.txt"}
