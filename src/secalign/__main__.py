from secalign.cli import main

main()
