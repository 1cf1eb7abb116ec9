# Every weekday morning an agent reads a repository's new commits, and its digest goes to Slack.
# Set your repository below, and put SLACK_WEBHOOK_URL=https://hooks.slack.com/... in the store's slack.env.
description: Weekday digest of new commits, posted to Slack
tags: [agent]

trigger:
  schedule: "45 8 * * 1-5"
  max_late: 4h # by the afternoon, tomorrow's digest will do

when:
  network: true
  budget: $2/1d

repositories: [~/code/shop]
agent: claude
agent_args: [--allowedTools, "Bash(git -C shop log *)", "Bash(git -C shop show *)"]
prompt: |
  Read the commits in shop/ since the last completed run, or else of the last day,
  with `git -C shop log` and `git -C shop show`.
  Write a Slack message of at most ten lines: what changed, and what looks risky.
timeout: 10m

env_file: slack.env
on_success:
  webhook:
    url: "{{ env.SLACK_WEBHOOK_URL }}"
    json: {text: "*Digest for {{ date }}*\n{{ output }}"}
