pin: [daily-post.example]
deny: [town-guide.example]
