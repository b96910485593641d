from vymova.cli.main import main

main()
