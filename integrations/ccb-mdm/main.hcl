# CC&B to MDM.
