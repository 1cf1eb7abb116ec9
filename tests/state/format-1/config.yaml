host: laptop
update: {check: false}
notify: {on_failure: none}
