# Needs `gh auth login`, or GITHUB_TOKEN in an env_file.
# Try the source first: px0 tools call --workflow new-pull-requests
description: Tell me when a pull request wants my review
trigger:
  watch:
    tool: github.list_review_requests
    every: 5m
# For every new pull request of one repository:
#   tool: github.list_issues
#   args: {repo: OWNER/NAME, type: pr}
notify:
  title: "Reviews requested: {{ items | length }}"
  body: |
    {% for pr in items %}{{ pr.title }} {{ pr.html_url }}
    {% endfor %}
