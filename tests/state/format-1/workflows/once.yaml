trigger: {every: 1s, once: true}
run: "true"
