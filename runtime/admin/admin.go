// Package admin is what an operator can do to a site, from the command line and
// the console alike. None of it needs the site to be running. Where a function
// takes who, that names the operator for the audit log.
package admin
