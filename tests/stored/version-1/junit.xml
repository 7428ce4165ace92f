<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="proofloop" tests="1" skipped="0" failures="1" errors="0">
    <testsuite name="proofloop" tests="1" skipped="0" errors="0" failures="1" timestamp="2026-12-25T15:28:16.920+00:00" time="6.980">
        <properties>
            <property name="run_id" value="20261225-152816-61efdf"/>
            <property name="status" value="verified_awaiting_human_approval"/>
        </properties>
        <testcase name="help_is_reachable" classname="proofloop" time="1.609" file="acceptance/j.toml" line="4">
            <failure message="the text &quot;How to order&quot; is not on the page">the text &quot;How to order&quot; is not on the page
at         acceptance/j.toml:4
step       { expect_text = &quot;How to order&quot; }
expected   How to order
waited     stopped waiting: the page could no longer change
page       /hepl.html
request    GET /hepl.html → 404

A verified fix awaits approval: patch.diff</failure>
            <system-out>[[ATTACHMENT|pictures/00b53cf01c71a55f.png]]</system-out>
        </testcase>
    </testsuite>
</testsuites>
