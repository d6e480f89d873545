"""Collections that are not in English: their languages, their encoder, and their words' English counterparts."""
