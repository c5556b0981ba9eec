from markerlab.cli import main

main()
