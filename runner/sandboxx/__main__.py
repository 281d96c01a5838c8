from sandboxx.cli import main

main()
