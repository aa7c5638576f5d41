# The plug-in spots. Select Records is the variables select, key and strategy.

extension_point "process_record" {
  description = "Gets selectedFields, isFirst, isLast and batch, and in an upload fileName. In an extract it leaves a record, a list of records, or null."
  map {
    enabled = local.extract
    body    = body.selectedFields
  }
  fail {
    enabled = !local.extract
    class   = "technical"
    code    = "no_plug_in"
    message = "${local.code} has no extension on process_record"
  }
}

extension_point "file_upload" {
  description = "Gets fileName, maxErrors and batch, once for each file, which commits as a whole. By default it passes each record to process_record."
  map "upload" { body = body }
  for_each {
    enabled = local.upload
    records {
      connection = var.folder
      file       = body.fileName
      format     = var.format
    }
    max_errors = body.maxErrors

    map { body = { selectedFields = item, isFirst = loop.first, isLast = loop.last, batch = step.upload.batch, fileName = step.upload.fileName } }
    extend { point = extension_point.process_record }
  }
}

extension_point "post_processing" {
  description = "Runs once, after every thread has ended well. Gets done, failed and batch, and in an extract records and files."
}

extension_point "error_post_processing" {
  description = "Runs when an error stops the job. Gets error."
}

extension_point "level_of_service" {
  description = "Gets the run, and leaves level (Normal, Warning, Error or Disabled) and reason."
  map {
    body = (
      body.error != null ? { level = "Error", reason = body.error } :
      body.failed > 0 ? { level = "Warning", reason = "${body.failed} of the records failed" } :
      { level = "Normal", reason = null }
    )
  }
}
