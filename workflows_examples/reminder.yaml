# If it cannot be shown, say because you are logged out, px0 keeps trying for a day.
description: Remind me to send my timesheet
trigger:
  schedule: "30 16 * * 5"
  max_late: 3d # still useful on Monday morning
notify:
  title: Send your timesheet
  body: For the week that ends on {{ date }}.
  loudness: loud
