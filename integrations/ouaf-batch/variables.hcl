variable "template" {
  description = "F1-PDBG for an ad hoc job, F1-PDBEX for an extract, or F1-PDUPL for an upload."
  type        = string
  validation {
    condition     = contains(["F1-PDBG", "F1-PDBEX", "F1-PDUPL"], var.template)
    error_message = "The template is F1-PDBG, F1-PDBEX or F1-PDUPL."
  }
}

variable "batch_code" {
  description = "The job's name. By default, the template's."
  type        = string
  default     = null
}

variable "cron" {
  description = "When weir run starts the job. By default, never."
  type        = string
  default     = null
}

variable "zone" {
  description = "The time zone of cron and of the business date."
  type        = string
  default     = "UTC"
}

variable "threads" {
  description = "The default of the param threads."
  type        = number
  default     = 1
}

variable "commit_every" {
  description = "The default of the param commit_every: records between a thread's commits. By default, it commits once a second."
  type        = number
  default     = null
}

variable "max_errors" {
  description = "The default of the param max_errors: how many records may fail in a run, or in one uploaded file."
  type        = number
  default     = 0
}

variable "extra" {
  description = "The site's own values, for binds and plug-ins. The param extra overrides them."
  type        = map(any)
  default     = {}
}

# Select Records

variable "database" {
  description = "The sql connection that select runs on."
  type        = connection
  default     = null
}

variable "select" {
  description = "The SQL. Its binds are :business_date, :run_number, :batch_code and those of extra."
  type        = string
  default     = null
}

variable "key" {
  description = "The column, or list of columns, that tells the records apart."
  type        = any
  default     = null
  validation {
    condition     = var.template == "F1-PDUPL" || var.database != null && var.select != null && var.key != null
    error_message = "An ad hoc job or an extract needs database, select and key."
  }
}

variable "strategy" {
  description = "job gives each thread as many records; thread gives each as wide a range of a numeric key."
  type        = string
  default     = "job"
  validation {
    condition     = contains(["job", "thread"], var.strategy)
    error_message = "The strategy is job or thread."
  }
}

# Files

variable "folder" {
  description = "The dir, sftp or s3 connection that an extract writes to, or an upload reads."
  type        = connection
  default     = null
  validation {
    condition     = var.template == "F1-PDBG" || var.folder != null
    error_message = "An extract or an upload needs a folder."
  }
}

variable "format" {
  description = "csv, xml, jsonl, text or a declared format."
  type        = any
  default     = "csv"
}

variable "file_name" {
  description = "Names an extract's file, given the file and the batch."
  type        = mapping
  default     = mapping.file_name
}

variable "extension" {
  description = "How the default file name ends. One that ends in .gz compresses the file."
  type        = string
  default     = "csv"
}

variable "max_records" {
  description = "The most records in one file of an extract. By default, any number."
  type        = number
  default     = null
}

variable "header" {
  description = "Gives the records that begin a file, given the file and the batch."
  type        = mapping
  default     = null
}

variable "footer" {
  description = "Gives the records that end a file, given the file and the batch."
  type        = mapping
  default     = null
}

variable "totals" {
  description = "Gives the numbers that a record adds to file.totals."
  type        = mapping
  default     = null
}

variable "glob" {
  description = "The files that an upload takes."
  type        = string
  default     = "*.[cC][sS][vV]"
}

variable "file_required" {
  description = "Whether an upload that finds no file fails."
  type        = bool
  default     = false
}

variable "done_suffix" {
  description = "What an uploaded file's name gains, after the run's number."
  type        = string
  default     = ".done"
}

variable "error_suffix" {
  description = "What a rejected file's name gains, after the run's number."
  type        = string
  default     = ".error"
}

mapping "file_name" {
  params = ["file", "batch"]
  value  = "${batch.batch_code}_${batch.run_number}_${file.thread}_${batch.business_date}${var.max_records == null ? "" : "_${file.number}"}.${var.extension}"
}
