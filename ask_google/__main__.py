from ask_google.cli.entry import main

main()
