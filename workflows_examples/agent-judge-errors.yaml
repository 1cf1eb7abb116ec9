# An agent looks at the end of a log twice a day, and you hear of it only if something is wrong.
description: Tell me if the app's log shows a real problem
tags: [agent]

trigger:
  schedule: "0 9,15 * * *"

when:
  # If the agent answers no, the run is skipped. If the log is missing or the agent fails, the run fails.
  check: |
    lines=$(tail -n 200 ~/logs/app.log) || exit 126
    printf '%s\n' "$lines" | px0 judge "Does this show a problem that needs a person today?"

notify:
  title: The app's log needs a look
  body: tail -n 200 ~/logs/app.log
