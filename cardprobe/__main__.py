from cardprobe.cli import main

main()
