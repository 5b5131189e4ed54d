from sluice._tool import main

main()
