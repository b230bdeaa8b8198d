from keras_dcnlg.cli import main

main()
