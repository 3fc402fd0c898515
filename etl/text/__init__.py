"""The multilingual encoder that the opinion descriptor and the news diets share. It needs the `text` extra."""
