# The first poll only notes what is in the feed; entries after that are appended.
description: Keep a reading list of new Python proposals
trigger:
  watch:
    tool: feed.read
    args: {url: "https://peps.python.org/peps.rss"}
    every: 6h
run: |
  mkdir -p output
  python3 - >> output/reading-list.md <<'PY'
  import json, os
  for entry in json.load(open(os.environ["PX0_ITEMS_FILE"])):
      print(f"- {entry['title']} <{entry['link']}>")
  PY
