from exemplar_store.cli import main

main()
