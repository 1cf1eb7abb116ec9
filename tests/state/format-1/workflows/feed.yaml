trigger: {watch: {command: cat feed, every: 1s}}
run: cp "$PX0_ITEMS_FILE" items.json; test -e mended
