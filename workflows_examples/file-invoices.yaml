# Fires once a download has stopped growing, also for those that came while px0 was down.
description: Copy invoices from Downloads into a folder for each year
trigger:
  files:
    paths: ["~/Downloads/*[Ii]nvoice*.pdf"]
    settle: 5s
run: |
  python3 - <<'PY'
  import json, os, shutil, time
  from pathlib import Path
  folder = Path.home() / "Documents" / "Invoices" / time.strftime("%Y")
  folder.mkdir(parents=True, exist_ok=True)
  for path in map(Path, json.load(open(os.environ["PX0_ITEMS_FILE"]))):
      # Many senders call theirs invoice.pdf, so the time of arrival is part of the name.
      arrived = time.strftime("%m-%d-%H%M%S", time.localtime(path.stat().st_mtime))
      print(shutil.copy2(path, folder / f"{arrived}-{path.name}"))
  PY
