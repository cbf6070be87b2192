from vitdd.cli import main

main()
