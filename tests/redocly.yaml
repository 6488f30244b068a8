extends: [recommended-strict]
rules:
  info-license: off # the project has chosen none
  info-license-url: off
