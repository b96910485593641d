"""One module per benchmark. Each has `run(bench)`, which returns its tables as Markdown."""
