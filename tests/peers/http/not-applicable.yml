# The conformance scenarios that do not apply. The suite fails if any other does, or if one of these passes.
server:
  # No logging capability is offered: what a plugin logs goes to `plugpen logs`, never to a client.
  - logging-set-level
  - tools-call-with-logging
  # No completions are offered: a prompt's arguments are free text.
  - completion-complete
  # A plugin may not use the client's model or question its user, so the server asks nothing.
  - tools-call-sampling
  - tools-call-elicitation
  - elicitation-sep1034-defaults
  - elicitation-sep1330-enums
  # Resources are skills' files at skill:// addresses, with no templates or subscriptions.
  # These ask for test:// ones.
  - resources-read-text
  - resources-read-binary
  - resources-templates-read
  - resources-subscribe
  - resources-unsubscribe
  # Prompts are skills and commands, which are text.
  - prompts-get-embedded-resource
  - prompts-get-with-image
