variable "servers" {
  description = "Each ServerId with its base URL, such as { S1 = \"https://gis.utility.example\" }."
  type        = map(string)
}

variable "credentials" {
  description = "How to sign in, by ServerId: a username and password for generateToken, or a client_id and client_secret for OAuth 2."
  type = map(object({
    username      = optional(string)
    password      = optional(string)
    client_id     = optional(string)
    client_secret = optional(string)
    token_url     = optional(string) # where the portal is not at the server's base URL
    parameter     = optional(string) # "token" for a server that reads no X-Esri-Authorization header
  }))
  default   = {}
  sensitive = true
  validation {
    condition     = empty(setsubtract(keys(var.credentials), keys(var.servers)))
    error_message = "Each key of credentials must be a key of servers."
  }
  validation {
    condition = alltrue([
      for c in var.credentials :
      contains(["username,password", "client_id,client_secret"], join(",", [for part in ["username", "password", "client_id", "client_secret"] : part if c[part] != null]))
    ])
    error_message = "Give each server either a username and a password, or a client_id and a client_secret."
  }
}

variable "destination" {
  description = "Where WACS picks the files up: an s3, sftp or dir connection."
  type        = connection
}

variable "wacs" {
  description = "An http connection whose url is WACS's service W1-GISIntegrationConfiguration. Without one, the DVM is kept by hand."
  type        = connection
  default     = null
}

variable "wacs_request" {
  description = "How that service is called."
  type        = object({ method = optional(string, "GET"), body = optional(any) })
  default     = {}
}

variable "wacs_mappings" {
  description = "Reads that service's reply as a list of { AssetClass, Attributes }, one for each active mapping."
  type        = mapping
  default     = mapping.wacs_mappings
}

variable "mail" {
  description = "An smtp connection. Without one, mails are written to the log."
  type        = connection
  default     = null
}

variable "mail_to" {
  description = "Email_ID, to: who gets the mails."
  type        = list(string)
  default     = []
  validation {
    condition     = var.mail == null || !empty(var.mail_to)
    error_message = "With a mail server, someone must get the mails."
  }
}

variable "mail_errors" {
  description = "notification.type.email.flag: whether errors are mailed."
  type        = bool
  default     = true
}

variable "mail_completions" {
  description = "notification.email.process.complete.flag: whether each class's completion is mailed."
  type        = bool
  default     = true
}

variable "wkid" {
  description = "wacs.projectedcoordinatesystem.wkid: the coordinate system of the shapes."
  type        = number
  default     = 4326
}

variable "page_size" {
  description = "sync.initial.maxresult.count: how many features a full load asks for at once. A server may give fewer."
  type        = number
  default     = 2000
  validation {
    condition     = var.page_size >= 1 && var.page_size == floor(var.page_size)
    error_message = "A page holds a whole number of features, at least one."
  }
}

variable "batch_size" {
  description = "sync.increment.objectid.count: how many object ids one query names."
  type        = number
  default     = 500
  validation {
    condition     = contains(range(1, 1001), var.batch_size)
    error_message = "A batch holds from 1 to 1,000 object ids."
  }
}

variable "global_id" {
  description = "How WACS spells a GlobalID. Change it only to match the assets that WACS already holds."
  type        = object({ upper = optional(bool, true), braces = optional(bool, true) })
  default     = {}
}

variable "schedule" {
  description = "When the two jobs run, as cron. An empty one runs only by hand."
  type        = object({ assets = optional(string, "0 * * * *"), mappings = optional(string, "30 2 * * *") })
  default     = {}
}

variable "zone" {
  description = "The time zone of the schedules and of Last_incremental_execution_datetime."
  type        = string
  default     = "UTC"
}

variable "retry" {
  description = "How often a call is tried, and the first wait, which doubles."
  type        = object({ attempts = optional(number, 5), backoff = optional(string, "1s") })
  default     = {}
}

variable "poll" {
  description = "The wait between looks at a server's job of extracting changes, and the most looks."
  type        = object({ delay = optional(string, "2s"), limit = optional(number, 900) })
  default     = {}
}
