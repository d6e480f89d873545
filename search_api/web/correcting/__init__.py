"""The routes and pages by which the owner corrects images. All that they tell or change needs the token."""
