<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="weir" tests="{{ verdicts.len() }}" failures="{{ failures }}" errors="{{ errors }}" time="{{ "{:.3}"|format(seconds) }}">
{%- for verdict in verdicts %}
    <testcase classname="weir" name="{{ verdict.name }}" time="{{ "{:.3}"|format(verdict.seconds) }}">
{%- match verdict.result %}
{%- when Ok(Some(cycles)) %}
      <properties><property name="cycles" value="{{ cycles }}"/></properties>
{%- when Ok(None) %}
{%- when Err(failure) %}
{%- if failure.is_bug() %}
      <error message="{{ failure.headline() }}">{{ failure }}</error>
{%- else %}
      <failure message="{{ failure.headline() }}">{{ failure }}</failure>
{%- endif %}
{%- endmatch %}
      <system-out>{{ verdict.printed }}</system-out>
    </testcase>
{%- endfor %}
  </testsuite>
</testsuites>
{# The file ends with a line break. #}
