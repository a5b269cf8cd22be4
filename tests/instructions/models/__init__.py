"""What each instruction must do, from sources that share nothing with wavejit."""
