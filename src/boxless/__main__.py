from boxless.cli import main

main()
