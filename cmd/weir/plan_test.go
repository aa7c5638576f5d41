package main

import "testing"

func TestPlanOnEmbeddedQueues(t *testing.T) { runScripts(t, "testdata/live") }
