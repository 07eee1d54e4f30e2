"""What a paper is: ids, categories, authors, TeX to text."""
