"""The process of one step."""

from px0.nightly.step import main

main()
