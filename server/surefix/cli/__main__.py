from surefix.cli.main import main

main()
