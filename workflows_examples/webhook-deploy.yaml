# Put DEPLOY_HOOK_URL=https://… in the store's deploy.env. git leaves that file out, and px0 masks its values.
description: Rebuild the site each morning, so that scheduled posts appear
trigger: {schedule: "5 6 * * *"}
when:
  network: true
  requires: {env: DEPLOY_HOOK_URL}
env_file: deploy.env
webhook:
  url: "{{ env.DEPLOY_HOOK_URL }}"
  json:
    reason: Daily rebuild for {{ date }}
    late: "{{ late }}" # a value on its own keeps its type: this is true or false
retry: {max_attempts: 4, backoff: [1m, 10m]}
