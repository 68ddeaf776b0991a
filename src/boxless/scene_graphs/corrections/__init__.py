"""What a person says of the matches: corrections, which act, and a review, which only measures."""
