"""What is learnt from aligned references before any network trains: words, written forms and paraphrases."""
