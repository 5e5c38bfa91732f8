from ror_assets.cli.main import main

main()
