<?xml version="1.0" encoding="utf-8"?>
{% import "parts.html" as parts %}
{% set topic = view.overview %}
<feed xmlns="http://www.w3.org/2005/Atom">
  <id>urn:paper-notifier:topic:{{ key | urlencode }}</id>
  <title>{{ topic.name | xml }}</title>
  <subtitle>New arXiv papers. {{ wording.ACKNOWLEDGEMENT }}</subtitle>
  <updated>{{ view.entries[0].card.paper.day if view.entries else view.shelf.day }}T00:00:00Z</updated>
  <author><name>{{ wording.PRODUCT }}</name></author>
  <link rel="self" type="application/atom+xml" href="{{ origin }}{{ parts.feed_url(topic.name, topic.slug) }}"/>
  <link rel="alternate" type="text/html" href="{{ origin }}{{ parts.topic_url(topic.name, topic.slug) }}"/>
  {% for card in view.entries | map(attribute="card") %}
  <entry>
    <id>{{ card.url or "urn:paper-notifier:paper:" ~ card.paper.id }}</id>
    <title>{{ card.title | xml }}</title>
    <published>{{ card.paper.day }}T00:00:00Z</published>
    <updated>{{ card.paper.day }}T00:00:00Z</updated>
    {% for name in card.authors[:50] %}
    <author><name>{{ name | xml }}</name></author>
    {% endfor %}
    {% if card.url %}
    <link rel="alternate" type="text/html" href="{{ card.url }}"/>
    <link rel="related" type="application/pdf" href="{{ card.pdf_url }}"/>
    {% endif %}
    {% for category in card.paper.categories %}
    <category term="{{ category | xml }}"/>
    {% endfor %}
    <summary>{{ card.abstract | xml }}</summary>
  </entry>
  {% endfor %}
</feed>
