"""What several families of readers share."""
